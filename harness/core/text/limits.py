"""The stated limits on input. Anything past one is refused before it is worked on."""

MB = 1024 * 1024

NESTING = 100
"""Levels of JSON or YAML."""
LINE_BYTES = 64 * MB
"""One line of a JSON Lines file."""
JSON_BYTES = 256 * MB
"""A JSON document that is read whole, or one line of a log export."""
TEXT_BYTES = 8 * MB
"""A file that people write: a brief, cases, scenarios, criteria, a chain."""
YAML_NODES = 200_000
"""Values in a YAML document once its aliases are expanded."""
FILE_BYTES = 32 * MB
"""One file in a snapshot."""
SNAPSHOT_BYTES = 512 * MB
SNAPSHOT_FILES = 50_000
FOLDER_DEPTH = 100
"""Levels of folders in a workspace whose files are recorded, and in the path of a case's input."""
DOCUMENTS = 50
"""Documents and images that are read among a trial's input files, and again among those that the agent made."""
UNPACKED_BYTES = 128 * MB
"""The contents of a docx, xlsx or pptx file."""
DOCUMENT_CHARACTERS = 2_000_000
DOCUMENT_SECONDS = 60
DOCUMENT_MEMORY_BYTES = 2048 * MB
PDF_PAGES_DRAWN = 20
PATTERN_REPEATS = 100_000
"""The product of a pattern's nested counted repeats; compiling unrolls them."""
PATTERN_SECONDS = 1.0


def megabytes(limit: int) -> str:
    return f"{limit // MB} MB"
