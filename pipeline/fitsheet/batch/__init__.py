"""Many groups as one padded array, and the arithmetic that fitting and checking share.

Shapes in comments: G groups, N rows in the largest of them, p terms, k predictors, M points.
"""
