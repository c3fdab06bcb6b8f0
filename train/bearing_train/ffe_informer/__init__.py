"""`ffe-informer`: the share of life left, from two fused raw channels."""
