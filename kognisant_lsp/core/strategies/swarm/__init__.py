"""The swarm: a job split into tasks, which workers draft side by side for one proposal."""
