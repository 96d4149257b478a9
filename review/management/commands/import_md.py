from memory.formats.recognition import Contents
from review.importing import bringing
from review.management import importing


class Command(importing.Command):
    help = "Send your edits to a file from `export-md` to the review queue."
    name = "import-md"

    def check_contents(self, contents: Contents) -> None:
        bringing.as_markdown_copies(contents)
