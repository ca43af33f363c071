"""Running shell commands on a draft, by the strongest method that a probe finds, or in the project itself."""
