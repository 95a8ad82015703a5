"""Statistics over many groups at once. Nothing here knows of configs, tables or words.

Shapes in comments: G groups, N rows in the largest of them, p columns of the design, k predictors, M points.
"""
