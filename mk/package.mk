# make dist            the source as committed, in a tarball
# make deb             a Debian package of what `make install` installs
# make test-packages   builds lagmap anew from that tarball and from a clone, and runs both

TARBALL := $(BUILD)/lagmap-$(VERSION).tar.gz
DEB_ROOT := $(abspath $(BUILD))/deb

.PHONY: dist deb test-packages
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=lagmap-$(VERSION)/ -o $(TARBALL) HEAD

deb: all
	rm -rf $(DEB_ROOT)
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	scripts/make-deb $(DEB_ROOT) $(VERSION) $(BUILD)

test-packages: all
	REBUILD=1 LAGMAP=$(abspath $(BUILD)/lagmap) $(RUN_TESTS) tests/project/test_packages.py
