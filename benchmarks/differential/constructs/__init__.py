"""What projects are composed of. Each module is one stage of a chain.

Every construct but an origin may run twice in one folder, and has to work then too.
"""
