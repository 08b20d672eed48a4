import pytest

from edgetrack.journal.writer import Journal
from tests.harness import wait_until


@pytest.fixture
def open_journal(tmp_path):
    """Opens the test's one journal, after closing it if it is open. `settle` waits for what has been written."""
    opened = []

    def close():
        while opened:
            journal = opened.pop()
            journal.close()
            wait_until(lambda journal=journal: not journal._thread.is_alive())

    def settle():
        ticket = opened[-1].write(urgent=True)
        wait_until(lambda: opened[-1].written >= ticket)

    def open_it(days=30):
        close()
        opened.append(journal := Journal(tmp_path / "test.db", None, days))
        journal.settle = settle
        return journal

    yield open_it
    close()
