"""All that imports need only for the data of FlowState 1.1 and 2.4.

`discovery` finds such a database, and `conversion` turns it into the lines of an export. Its releases differ, and one
may have lost a table, so every table and column is looked for and none is counted on.
"""
