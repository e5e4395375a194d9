# Distributed under the terms of the MIT licence
# shellcheck shell=bash disable=SC2016,SC2034

EAPI=8

DISTUTILS_USE_PEP517=hatchling
PYTHON_COMPAT=( python3_{12..14} )
PYTHON_REQ_USE="bzip2(+),lzma(+),sqlite,ssl"

inherit distutils-r1 xdg

DESCRIPTION="System-tray notifier for security advisories, Portage news and any other feed"
HOMEPAGE="https://wiki.gentoo.org/wiki/No_homepage"
SRC_URI="notice_tray-${PV}.tar.gz"
S="${WORKDIR}/notice_tray-${PV}"

LICENSE="MIT"
SLOT="0"
KEYWORDS="~amd64"
RESTRICT="fetch test"

RDEPEND="
	$(python_gen_cond_dep '
		dev-python/backports-zstd[${PYTHON_USEDEP}]
	' 3.12 3.13)
	dev-python/charset-normalizer[${PYTHON_USEDEP}]
	>=dev-python/click-8.1.8[${PYTHON_USEDEP}]
	dev-python/inotify-simple[${PYTHON_USEDEP}]
	dev-python/jeepney[${PYTHON_USEDEP}]
	>=dev-python/keyring-25[${PYTHON_USEDEP}]
	>=dev-python/msgspec-0.19[${PYTHON_USEDEP}]
	dev-python/platformdirs[${PYTHON_USEDEP}]
	>=dev-python/pyside-6.8:6[${PYTHON_USEDEP},dbus,gui,network,svg,widgets]
	dev-python/pyyaml[${PYTHON_USEDEP}]
	>=dev-python/requests-2.32.3[${PYTHON_USEDEP},socks5]
	>=dev-python/secretstorage-3.3.3[${PYTHON_USEDEP}]
	dev-python/tomlkit[${PYTHON_USEDEP}]
	dev-python/univers[${PYTHON_USEDEP}]
	>=dev-python/urllib3-2.3[${PYTHON_USEDEP}]
	<dev-python/w3lib-2.6[${PYTHON_USEDEP}]
	x11-misc/xdg-utils
"

pkg_nofetch() {
	einfo "There is no download site. In a checkout, run this, and move the file to your DISTDIR:"
	einfo "  git archive --prefix=notice_tray-${PV}/ -o notice_tray-${PV}.tar.gz HEAD"
}

python_install_all() {
	DESTDIR="${D}" PREFIX="${EPREFIX}/usr" packaging/install.sh --data-only || die
	dodoc -r docs
	distutils-r1_python_install_all
}
