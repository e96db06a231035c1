"""The delayed device among streams, threads, signals, forks and PyTorch's other parts."""

import copy
import threading

import pytest
import torch
from backend_support import assert_same_on_both, counting, on_a_clean_device, run_alone

from tinfer import backend

pytestmark = on_a_clean_device


@pytest.mark.parametrize(
    "wait",
    [
        lambda: torch.accelerator.current_stream().synchronize(),
        lambda: torch.delayed.Stream().query(),
        lambda: torch.delayed.default_stream().record_event().synchronize(),
        torch.accelerator.synchronize,
    ],
)
def test_waiting_for_a_stream_runs_its_work(wait):
    x = torch.ones(2, device="delayed") * 2
    with counting(executed=2):
        wait()
    assert x.tolist() == [2, 2]


def test_streams_switch_and_events_keep_time():
    module = torch.get_device_module("delayed")
    side, (start, end) = module.Stream(), (module.Event(enable_timing=True) for _ in range(2))
    x = torch.ones(2, device="delayed", requires_grad=True)
    start.record()
    with module.stream(side):
        assert module.current_stream() == side != module.default_stream()
        y = x * 3
    module.current_stream().wait_stream(side)
    y.sum().backward()
    end.record()
    assert (backend.pending(), x.grad.tolist()) == (0, [3, 3])
    assert start.elapsed_time(end) > 0
    module.set_device("delayed:0")
    with pytest.raises(RuntimeError, match="no device delayed:1"):
        module.set_device(1)


def test_a_generator_is_on_the_device_and_draws_the_cpus_numbers():
    def program(device):
        own = torch.Generator(device).manual_seed(3)
        assert own.device.type == device
        state, twin = own.get_state(), copy.deepcopy(own)
        drawn = [torch.rand(2, device=device, generator=source) for source in (own, own, twin)]
        return drawn, torch.randperm(5, device=device, generator=own.set_state(state))

    assert_same_on_both(program)
    torch.delayed.default_generators[0].manual_seed(7)
    assert torch.initial_seed() == 7


def test_any_thread_runs_a_backward_pass_itself():
    x = torch.ones(2, device="delayed", requires_grad=True)
    loss, threads = (x * 2).cpu().sum(), []
    x.register_hook(lambda _: threads.append(threading.current_thread()))
    worker = threading.Thread(target=loss.backward)
    worker.start()
    worker.join()
    assert (threads, x.grad.tolist()) == ([worker], [2, 2])


def test_threads_forks_and_signals_meet_a_flush():
    run_alone("""
        import multiprocessing, os, signal, threading, time

        has_begun = threading.Event()

        @backend.allow_deferral
        @torch.library.custom_op("guest::slow", mutates_args=(), device_types="cpu")
        def slow(x: torch.Tensor) -> torch.Tensor:
            has_begun.set()
            time.sleep(0.02)
            return x + 1

        slow.register_fake(torch.empty_like)

        def chain():
            x = torch.zeros(2, device="delayed")
            for _ in range(20):
                x = slow(x)
            has_begun.clear()
            return x

        def during_a_flush(*works):
            x = chain()
            noise = torch.rand_like(x)
            threads = [threading.Thread(target=work) for work in (torch.get_rng_state, *works)]
            for thread in threads:
                thread.start()
                has_begun.wait()
            for thread in threads:
                thread.join()
            assert x.tolist() == [20, 20] and noise.max() < 1

        # These keep the interpreter's lock while they wait, and the kernel wants it.
        other = torch.ones(2, device="delayed")
        during_a_flush(lambda: other.__setitem__(0, 2.0), torch.get_rng_state, torch.seed)

        def in_child():
            x = torch.rand(2, requires_grad=True)
            (x.to("delayed") * other).sum().backward()
            assert x.grad.tolist() == [2, 1]

        children = []

        def fork():
            children.append(multiprocessing.get_context("fork").Process(target=in_child))
            children[0].start()
            children[0].join()

        torch.ones(1, requires_grad=True).sum().backward()
        during_a_flush(fork)
        assert children[0].exitcode == 0

        def interrupt():
            has_begun.wait()
            os.kill(os.getpid(), signal.SIGINT)

        x = chain()
        threading.Thread(target=interrupt).start()
        try:
            x.cpu()
        except KeyboardInterrupt:
            pass
        assert backend.pending() > 0 and x.tolist() == [20, 20]

        # The flush stops between two of ATen's kernels, and a handler may use the device.
        x, seen = torch.ones(400, 400, device="delayed") / 400, []
        for _ in range(400):
            x = x @ torch.eye(400, device="delayed")
        signal.signal(signal.SIGINT, lambda *_: seen.append((backend.pending(), other.tolist())))
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        assert x.sum().round().item() == 400
        assert seen[0][0] > 0 and seen[0][1] == [2, 1], seen
    """)


def test_a_program_on_the_cpu_keeps_working_and_may_end_after_a_backward_pass():
    """On one core, and never asked for the lock, the interpreter ends before other threads do."""
    run_alone("""
        import os, sys, tempfile, threading
        import torch.distributed as distributed
        import torch.distributed.checkpoint as checkpoint

        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        distributed.init_process_group(store=distributed.HashStore(), rank=0, world_size=1)
        distributed.all_reduce(torch.ones(2))
        distributed.barrier()
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2))
        batches = torch.utils.data.DataLoader(torch.ones(4, 2), 2, pin_memory=True)
        for batch in batches:
            model(batch).sum().backward()
        with tempfile.TemporaryDirectory() as folder:
            checkpoint.save({"weight": torch.ones(2)}, checkpoint_id=folder)
            checkpoint.load(state := {"weight": torch.zeros(2)}, checkpoint_id=folder)
        distributed.destroy_process_group()
        assert state["weight"].tolist() == [1, 1] and not any(backend.stats().values())

        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        sys.setswitchinterval(100)
        loss = torch.ones(2, device="delayed", requires_grad=True).sum()
        # Before 2.13, a thread's backward pass can abort this exit on the CPU too.
        if torch.__version__ < "2.13":
            sys.exit(loss.backward())
        thread = threading.Thread(target=loss.backward)
        thread.start()
        thread.join()
    """)
