"""The two ways in which a study stops on purpose."""


class InputError(ValueError):
    """Something that the user supplied is wrong; the message says what, and how to mend it."""


class DivergenceError(ArithmeticError):
    """A chain left the floating-point range."""
