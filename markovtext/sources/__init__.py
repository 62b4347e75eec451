"""Sources and file formats, read into documents."""
