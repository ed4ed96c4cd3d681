"""Real libraries, scanned and trained through the services that the product uses."""

from oddly.core.services.container import Services


def scan_library(paths, *roots):
    Services(paths).scan.scan_library(roots)
    return Services(paths)


def add_answers(services, answer_count=6, odd_index=0):
    taste = services.taste
    return [
        taste.add_answer(taste.select_question((), seed), odd_index) for seed in range(answer_count)
    ]
