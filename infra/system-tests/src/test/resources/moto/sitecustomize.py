"""Has moto answer one request at a time. It takes no lock on an item, where DynamoDB changes each atomically."""

import threading

import werkzeug.serving

_run_simple = werkzeug.serving.run_simple
_turn = threading.Lock()


def _run_in_turns(host, port, application, **options):
    def answer(environ, start_response):
        with _turn:
            return list(application(environ, start_response))

    _run_simple(host, port, answer, **options)


werkzeug.serving.run_simple = _run_in_turns
