from contextlib import closing

from oddly.core.api import ScanFinished
from oddly.core.features.musicnn.graph_file import read_graph, write_graph
from tests.audio_capture import wait_until


def test_installing_the_network_starts_stage_2_in_a_running_player(scanned, graph_path):
    events = []
    scanned.events.subscribe(ScanFinished, events.append)
    scanned.store_monitor.load_stores()
    with closing(scanned.scan):
        scanned.scan.start()
        wait_until(lambda: events)
        write_graph(scanned.model.graph_path, read_graph(graph_path))
        scanned.store_monitor.reload_stores()
        wait_until(scanned.network_cache.get_analysed_ids)


def test_doctor_reports_a_missing_an_installed_and_a_corrupt_network(scanned, graph_path):
    def check_network():
        checks = scanned.diagnostics.run_checks(lambda settings: None).checks
        return next(check for check in checks if check.name == "Neural network")

    assert (check := check_network()).is_ok and "oddly model install" in check.detail
    write_graph(scanned.model.graph_path, read_graph(graph_path))
    assert (check := check_network()).is_ok and "18 to analyse" in check.detail
    scanned.model.graph_path.write_bytes(b"truncated")
    assert not (check := check_network()).is_ok and "oddly model install" in check.detail
