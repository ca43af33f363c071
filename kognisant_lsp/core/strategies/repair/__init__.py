"""The path for small models: the runtime finds the code and the failure, and the model only writes functions."""
