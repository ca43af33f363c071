"""HTTP to model servers: addresses, connections, queues, probes, and what their errors mean."""
