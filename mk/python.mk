# The Python package. setup.py asks for python-native: the module, and the program that the workers
# of lagmap.fleet run, both from one compilation of the engine.

PYTHON_INCLUDE ?= $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_OBJECTS := $(patsubst %.c,$(PIC)/obj/%.o,$(wildcard python/native/*.c))

$(PYTHON_OBJECTS): LM_CPPFLAGS += -isystem '$(PYTHON_INCLUDE)'
tidy/python/%: TIDY_FLAGS += -isystem '$(PYTHON_INCLUDE)'

$(PIC)/_engine.abi3.so: $(PYTHON_OBJECTS) $(PIC)/libengine.a
	$(CC) $(CFLAGS) -shared $(LDFLAGS) -Wl,--exclude-libs,ALL $^ $(LM_LIBS) -o $@

.PHONY: python-native test-python bench-python
python-native: $(PIC)/_engine.abi3.so $(PIC)/lagmap

# make test-python installs the package as users do, and tests it with Debian's Python and then with
# conda-forge's, since Debian 12 has no pyarrow, s3fs, Polars, DuckDB or S3 server. The engine is
# compiled once, unoptimised: the install from a git URL finds the same objects in ccache.
PYTHON_WORK := $(abspath $(BUILD))/python
CLUSTER_ENV ?= $(PYTHON_WORK)/cluster
MICROMAMBA ?= micromamba
PIP_FLAGS := -q --no-index --no-deps --no-build-isolation --disable-pip-version-check
QUICK_BUILD := MAKEFLAGS= BUILD=$(PYTHON_WORK) CFLAGS=-O0 PATH=/usr/lib/ccache:$$PATH
# Dask and S3 clients look for outside addresses. Here they have none, and end with the tests.
ISOLATED := unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
	sh -c 'PATH=$$PATH:/usr/sbin:/sbin ip link set lo up && "$$@"' isolated

$(CLUSTER_ENV)/bin/weed:
	$(MICROMAMBA) create -y -q -p $(CLUSTER_ENV) -c conda-forge --override-channels python=3.11 \
		pip setuptools wheel jsonschema distributed s3fs pyarrow-core libparquet pandas polars \
		python-duckdb seaweedfs

# $(call install_wheel,PYTHON)
install_wheel = $1 -m pip install $(PIP_FLAGS) --force-reinstall $(PYTHON_WORK)/wheel/*.whl

test-python: $(CLUSTER_ENV)/bin/weed
	rm -rf $(PYTHON_WORK)/wheel
	$(QUICK_BUILD) $(PYTHON) -m pip wheel $(PIP_FLAGS) -w $(PYTHON_WORK)/wheel .
	$(PYTHON) -m venv --system-site-packages --without-pip $(PYTHON_WORK)/debian
	$(call install_wheel,$(PYTHON_WORK)/debian/bin/python)
	$(call install_wheel,$(CLUSTER_ENV)/bin/python) --root-user-action=ignore
	$(QUICK_BUILD) $(PYTHON_WORK)/debian/bin/python -B tests/run.py \
		tests/python/test_api.py tests/python/test_perfetto.py tests/python/test_install.py
	$(ISOLATED) $(CLUSTER_ENV)/bin/python -B tests/run.py \
		$(filter-out %/test_install.py,$(wildcard tests/python/test_*.py))

bench-python: $(CLUSTER_ENV)/bin/weed $(BUILD)/bench/stamp
	MAKEFLAGS= BUILD=$(BUILD) $(CLUSTER_ENV)/bin/python -m pip install $(PIP_FLAGS) \
		--force-reinstall --root-user-action=ignore .
	$(ISOLATED) $(CLUSTER_ENV)/bin/python -B -m bench.package $(PIC)/lagmap $(BUILD)/bench
