# Distributed under the terms of the MIT licence
# shellcheck shell=bash disable=SC2034

EAPI=8

DISTUTILS_USE_PEP517=hatchling
PYTHON_COMPAT=( python3_{12..14} )

inherit distutils-r1 pypi

DESCRIPTION="Functions for encodings, URLs and HTML, from the Scrapy project"
HOMEPAGE="https://github.com/scrapy/w3lib"

LICENSE="BSD"
SLOT="0"
KEYWORDS="~amd64"
