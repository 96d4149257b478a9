"""The records that an app knows already, because it loads the instruction files that they were imported from."""
