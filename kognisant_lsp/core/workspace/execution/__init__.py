"""Running a command on a draft: in a sandbox with an overlay, or else in a mirror folder."""
