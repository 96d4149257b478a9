from review.imports import importer
from review.imports.recognition import Contents
from review.management import importing


class Command(importing.Command):
    help = "Send your edits to a file from `export-md` to the review queue."
    name = "import-md"

    def check_contents(self, contents: Contents) -> None:
        importer.treat_as_markdown_export(contents)
