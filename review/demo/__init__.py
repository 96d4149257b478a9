"""What `flowstate demo` shows. All of it is made up, and is written through the same functions as any other memory."""

from review.demo.checkout import fill_from_checkout
from review.demo.projects import fill

__all__ = ["fill", "fill_from_checkout"]
