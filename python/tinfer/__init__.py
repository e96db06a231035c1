"""tinfer tells what a tensor operator would return, without running it."""
