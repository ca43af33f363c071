"""The parts of the facade besides `Runtime`. Each loads on its own, so a front door pays only for what it uses."""
