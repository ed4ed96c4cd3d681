import threading

from oddly.core.api import ErrorReported, Event, MarksChanged, QueueChanged, Seeked
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from tests.audio_capture import wait_until


def test_all_subscribers_see_concurrent_events_in_one_order():
    bus, first, second = EventBus(), [], []
    bus.subscribe(QueueChanged, first.append)
    bus.subscribe(Event, second.append)

    def publish_versions(start):
        for version in range(start, start + 500):
            bus.publish(QueueChanged(version))

    threads = [threading.Thread(target=publish_versions, args=[n]) for n in (0, 500, 1000)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    bus.close(20)
    assert first == second and len(first) == 1500
    assert [event.version for event in first if event.version < 500] == list(range(500))


def test_a_subscription_filters_by_type_and_can_be_cancelled():
    bus, received = EventBus(), []
    unsubscribe = bus.subscribe((Seeked, MarksChanged), received.append)
    for event in Seeked(1), QueueChanged(1), MarksChanged(), MarksChanged():
        bus.publish(event)
    unsubscribe()
    bus.publish(Seeked(2))
    bus.close(20)
    assert received == [Seeked(1), MarksChanged(), MarksChanged()]


def test_a_failing_handler_is_reported_and_does_not_affect_the_others():
    def raise_error(event):
        raise OddlyError("disk full")

    bus, received = EventBus(), []
    bus.subscribe(Seeked, raise_error)
    bus.subscribe(Seeked, lambda event: 1 / 0)
    bus.subscribe(Event, received.append)
    bus.publish(Seeked(1))
    wait_until(lambda: len(received) == 2)
    assert received == [Seeked(1), ErrorReported("disk full")]


def test_an_executor_merges_equal_pending_jobs():
    executor, is_released, calls = SerialExecutor("test", print), threading.Event(), []

    def record_call():
        calls.append(None)

    for job in is_released.wait, record_call, record_call:
        executor.submit(job)
    is_released.set()
    executor.close(20)
    assert len(calls) == 1
