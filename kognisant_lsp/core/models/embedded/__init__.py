"""A model that needs no server and no key. `server` is the way in.

Only child processes, such as `fetch_child` and `wheel_server`, load the heavy packages of the extra `local`.
"""
