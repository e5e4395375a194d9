# Distributed under the terms of the MIT licence
# shellcheck shell=bash disable=SC2034

EAPI=8

DISTUTILS_USE_PEP517=setuptools
PYTHON_COMPAT=( python3_{12..14} )

inherit distutils-r1 pypi

DESCRIPTION="Thin Python wrapper around the inotify system calls"
HOMEPAGE="https://github.com/chrisjbillington/inotify_simple"

LICENSE="BSD-2"
SLOT="0"
KEYWORDS="~amd64"
