# Finds the libraries that Graft is linked with. scripts/packages.txt and debian/control name their Debian packages.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET jansson libdw libelf libxxhash libzstd libdeflate liblzma nettle)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
