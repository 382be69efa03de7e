"""An answer laid out for its reader: as text, as JSON, or as one page with a figure. Private."""
