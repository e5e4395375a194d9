# Distributed under the terms of the MIT licence
# shellcheck shell=bash disable=SC2034

EAPI=8

DISTUTILS_EXT=1
DISTUTILS_USE_PEP517=standalone
PYTHON_COMPAT=( python3_{12..14} )

inherit distutils-r1 pypi

# Upstream's own wheel. Building it would take Rust and some fifty crates.
WHEEL=( frostwork "${PV}" cp310 abi3-manylinux2014_x86_64.manylinux_2_17_x86_64 )

DESCRIPTION="HTML extraction and encoding detection, which w3lib builds on"
HOMEPAGE="https://github.com/scrapy/frostwork"
SRC_URI="$(pypi_wheel_url "${WHEEL[@]}")"
S=${WORKDIR}

LICENSE="Apache-2.0 BSD MIT Unicode-3.0"
SLOT="0"
KEYWORDS="-* ~amd64"
REQUIRED_USE="elibc_glibc"

RDEPEND="
	>=dev-python/typing-extensions-4.13[${PYTHON_USEDEP}]
"

QA_PREBUILT="*"

src_unpack() { :; }

python_compile() {
	distutils_wheel_install "${BUILD_DIR}/install" "${DISTDIR}/$(pypi_wheel_name "${WHEEL[@]}")"
}
