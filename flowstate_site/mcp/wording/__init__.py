"""How things look in an answer: its JSON and paging, the rows of each subject, links and notices."""
