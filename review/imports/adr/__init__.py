"""Architecture decision records, in the forms of adr-tools and MADR and in those that teams make up."""
