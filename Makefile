PYTHON ?= python3
UCLENS_EDITORS ?= $(CURDIR)/build/editors
export UCLENS_EDITORS

BIN := .venv/bin
VENV := .venv/.installed
MODULES := client-vscode/node_modules/.installed
CUCUMBER := tests/runners/node_modules/.installed
NPM := npm --prefix client-vscode
BUNDLED := client-vscode/bundled
DEMO := build/demo
TARGETS ?= win32-x64 linux-x64 darwin-arm64

.PHONY: demo test lint vsix packages windows e2e editors-present hosts bench constraints messages reference

# In a scratch copy of the example: draft its features, and run and probe the one that has code. Needs no key.
demo: $(VENV)
	rm -rf $(DEMO)
	mkdir -p build
	cp -R examples/shop $(DEMO)
	cd examples/shop-cart && cp -R .agent .gitignore pyproject.toml specs src tests ../../$(DEMO)
	cd $(DEMO) && "$(CURDIR)/$(BIN)/uclens" generate-bdd specs --offline --yes
	@echo
	cd $(DEMO) && PATH="$(CURDIR)/$(BIN):$$PATH" uclens test --yes
	@echo
	cd $(DEMO) && PATH="$(CURDIR)/$(BIN):$$PATH" uclens probe --uc SHOP-12-UC1 --yes

test: $(VENV) $(CUCUMBER)
	$(BIN)/pytest -n 2

lint: $(VENV) $(MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run check
	$(NPM) test

# The extension carries the server's wheel and the versions to install beside it.
vsix: $(VENV) $(MODULES)
	rm -rf $(BUNDLED)
	$(BIN)/python -m build --wheel --outdir $(BUNDLED) .
	cp constraints.txt $(BUNDLED)/
	mkdir -p dist
	$(NPM) run package

# One for each platform, with its own Python. Needs micromamba. For one alone: make packages TARGETS=win32-x64
packages: vsix
	$(BIN)/python -m tools.packages $(TARGETS)

# The tests, on the server out of the Windows package. Needs wine. For some alone: make windows TESTS=tests/cli
windows: $(CUCUMBER)
	@command -v wine >/dev/null || { echo "make windows needs wine. On Debian: apt-get install wine wine64"; exit 1; }
	$(MAKE) packages TARGETS=win32-x64
	$(BIN)/python -m tests.windows dist/uclens-win32-x64.vsix $(TESTS)

e2e: editors-present vsix $(CUCUMBER)
	$(BIN)/python -m tools.packages linux-x64
	$(BIN)/pytest -v tests/e2e $(E2E_OPTIONS)

editors-present:
	@command -v micromamba >/dev/null && command -v strip >/dev/null || { \
	  echo "make e2e needs micromamba and strip (binutils) on PATH, to build the Linux package"; exit 1; }
	@{ command -v chromium-headless-shell || command -v chromium || command -v chromium-browser; } >/dev/null || { \
	  echo "make e2e needs Chromium on PATH. On Debian: apt-get install chromium-headless-shell"; exit 1; }
	@test -x "$(UCLENS_EDITORS)/bin/code-server" -a -x "$(UCLENS_EDITORS)/bin/nvim" || { \
	  echo "make e2e needs code-server and Neovim in $(UCLENS_EDITORS) (UCLENS_EDITORS names another place):"; \
	  echo "  micromamba create -y -p \"$(UCLENS_EDITORS)\" -c conda-forge code-server nvim"; exit 1; }

# Real assistants against a scripted model, in a network namespace. Also: make hosts HOSTS=codex PRD=path/to/a.md
hosts: $(VENV)
	$(BIN)/python -m tests.hosts $(HOSTS)

bench: $(VENV)
	$(BIN)/python -m tests.bench

# Resolved in an empty environment, so that nothing installed by hand gets pinned.
constraints:
	rm -rf build/constraints
	$(PYTHON) -m venv build/constraints
	build/constraints/bin/pip install --quiet --editable '.[dev]'
	echo '# The versions that CI tests and the extension installs. Refresh with `make constraints`.' > build/constraints.txt
	build/constraints/bin/pip list --format=freeze --exclude uclens --exclude pip --exclude setuptools >> build/constraints.txt
	mv build/constraints.txt constraints.txt

reference: $(VENV)
	$(BIN)/python -m tests.reference
	UCLENS_REWRITE_WALKS=1 $(BIN)/pytest -q tests/test_manual.py -k a_walk

messages: $(VENV)
	mkdir -p build
	$(BIN)/pybabel --quiet extract --no-default-keywords -k _ -k ngettext:1,2 --no-location --sort-output \
	  --project uclens -o build/messages.pot server/uclens
	test -f server/uclens/base/i18n/vi.po || $(BIN)/pybabel init -l vi -i build/messages.pot -o server/uclens/base/i18n/vi.po
	$(BIN)/pybabel update -l vi -i build/messages.pot -o server/uclens/base/i18n/vi.po \
	  --no-fuzzy-matching --ignore-obsolete --ignore-pot-creation-date

$(VENV): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt --editable '.[dev]'
	touch $@

$(MODULES): client-vscode/package-lock.json
	$(NPM) ci --no-audit --no-fund
	touch $@

$(CUCUMBER): tests/runners/package-lock.json
	npm --prefix tests/runners ci --no-audit --no-fund
	touch $@
