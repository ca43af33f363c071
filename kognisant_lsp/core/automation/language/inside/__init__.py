"""Code that runs inside the sandbox, ahead of every program, and so keeps to the Python that monty knows.

Its modules share one namespace there. The compiler imports them as well, for the names and signatures.
"""
