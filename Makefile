# uv finds or downloads the Python that .python-version names. PYTHON only installs uv if it is missing.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin
INSTALL := "$(UV)" pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt
export MUSIC

.PHONY: run test check libvlc network-wheel

# The player also works without the network. A shell often leaves the ~ of MUSIC=~/Music alone.
run: libvlc
	@$(BIN)/oddly model install >/dev/null || [ $$? = 1 ]
	@case "$$MUSIC" in "~"*) MUSIC="$$HOME$${MUSIC#?}";; esac; \
	exec $(BIN)/oddly play $${MUSIC:+-- "$$MUSIC"}

test: .venv/dev-installed libvlc
	@-for tool in pulseaudio parec dbus-run-session playerctl mpc mpd cmus; do \
		command -v $$tool >/dev/null || exec sh .ci/install test-tools; done
	@$(MAKE) --no-print-directory network-wheel || echo "Tests that need the network are skipped."
	$(BIN)/pytest --numprocesses=auto --dist=worksteal

# The tests install the real network from this wheel, and verify its hash.
network-wheel: .venv/installed
	@test -f .venv/musicnn/musicnn-0.1.0-py3-none-any.whl || $(BIN)/python -m pip download \
		--quiet --no-deps --only-binary=:all: --retries=1 --dest .venv/musicnn musicnn==0.1.0

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

libvlc: .venv/installed
	@$(BIN)/python -c 'from oddly.core.playback.libvlc import LibVlc; LibVlc().close()' \
		2>/dev/null || sh .ci/install libvlc

.uv/bin/uv:
	@sh .ci/install check-platform
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh .ci/install venv
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet --constraint constraints.txt uv

.venv/pyvenv.cfg: .python-version | $(filter .uv/bin/uv,$(UV))
	@sh .ci/install check-platform
	"$(UV)" venv --quiet --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable .
	@$(BIN)/python -m compileall -q core tui
	@touch $@

.venv/dev-installed: .venv/installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
