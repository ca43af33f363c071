"""Speed and weight, beside pi and opencode. See docs/performance.md."""
