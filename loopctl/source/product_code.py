"""Tells the code that tests are meant to run from the files around it."""

import re

from loopctl.source.languages import COMPONENTS, PROGRAMS

_NOT_THE_PRODUCT = re.compile(
    r"""(?x)(?:^|/)(?:
        (?:tests?|spec|__tests__|__mocks__|__fixtures__|e2e|cypress|testdata)/
      | (?:test_[^/]*|[^/]*_test|tests?|conftest)\.py$
      | [^/]*_test\.go$
      | (?:test(?:-[^/]*)?|[^/]*[._-](?:test|spec)|[^/]*\.(?:cy|test-d|e2e-spec)|setupTests)\.[cm]?[jt]sx?$
      | (?:noxfile\.py|\.[^/]*|(?:jest|vitest)\.[^/]*|(?!app\.)[\w-]*\.(?:config|conf)\.[cm]?[jt]s)$
      | (?:node_modules|_vendor|__generated__)/
      | [^/]*(?:\.d\.[cm]?ts|\.min\.js|_pb2(?:_grpc)?\.py|\.(?:gen|generated)\.\w+)$
    ) | ^(?:(?:docs?|dist|vendor)/|setup\.py$)"""
)


def is_product_code(path: str) -> bool:
    """Tell whether the file is a program's code, and not a test, a tool's settings or generated."""
    return path.endswith((*PROGRAMS, *COMPONENTS)) and not _NOT_THE_PRODUCT.search(path)
