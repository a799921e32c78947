void main() {
  group('loans', () {
    // WANT pass
    testWidgets('lends a book', (tester) async {});
  });
}
