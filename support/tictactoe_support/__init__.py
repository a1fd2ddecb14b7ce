"""What the commands share. This package is internal: any of its names may change."""
