def pytest_addoption(parser):
    parser.addoption("--fill", action="store_true", help="write the real output into the manual where a page differs")
