"""`general` and `fitted`: quantiles of the running time that a bearing has left."""
