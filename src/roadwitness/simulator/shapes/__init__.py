"""What things look like: lists of coloured polygons, to be painted in order.

Points are forward, left and up, as shares of the thing's length, width and height, about the middle of its base.
The detail is there so that a detector trained on photographs knows them.
"""
