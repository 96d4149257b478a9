import sys

import pytest

SCRIPT = """
from flowstate_site.service import sdk
sdk.load()
import mcp_types, pydantic
print(mcp_types.CreateMessageResult.__pydantic_complete__, dict(pydantic.BaseModel.model_config))
"""


@pytest.mark.long
def test_the_sdks_unused_models_are_not_built_and_pydantic_is_left_as_it_was(computer):
    printed = computer.run("-c", SCRIPT, command=[sys.executable]).stdout

    assert printed.strip() == "False {}", "pydantic or the SDK has changed: mend or delete service/sdk.py."
