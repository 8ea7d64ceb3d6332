class Refusal(Exception):
    """An expected "no", in a sentence for the person who asked.

    Pages and commands show it with no traceback.
    """
