"""One module for each tool. An action parses, calls one function of `memory`, and words the result."""
