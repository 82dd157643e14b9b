import unittest

from prices import total


class TestTotal(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(total([250, 150]), 400)
