<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE pkgmetadata SYSTEM "https://www.gentoo.org/dtd/metadata.dtd">
<pkgmetadata>
	<!-- maintainer-needed -->
	<upstream>
		<remote-id type="github">scrapy/w3lib</remote-id>
		<remote-id type="pypi">w3lib</remote-id>
	</upstream>
</pkgmetadata>
