"""Readies the process for short waits, and serves."""

import gc
import sys
from pathlib import Path

from fraudhouse.serve.app import decision_api
from fraudhouse.serve.checkout import Checkout
from fraudhouse.web.listening import Listening
from fraudhouse.web.logs import log
from fraudhouse.web.tokens import Tokens

#: By default a thread that wants to run Python waits 5 ms for it, after each call to a library.
_SWITCH_SECONDS = 0.0002


def run(project_dir: Path, listening: Listening, is_shadow: bool, max_waiting: int) -> None:
    tokens = Tokens(project_dir)
    has_callers = bool(tokens.names("checkout"))
    app = decision_api(Checkout(project_dir, is_shadow), tokens, max_waiting)
    if not has_callers:
        log.warning("Nobody can call yet. Run `fraudhouse token NAME --role checkout`.")
    if is_shadow:
        log.info("This is shadow mode: every payment is approved.")
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A full collection would walk the millions of objects that the libraries made on import.
    gc.freeze()
    listening.run(app)
