namespace Library.Tests;

public class LoanTests
{
    // WANT fail
    [Theory]
    [InlineData(6.5), InlineData(7)]
    public void Refused(double count) { }

    /// <summary>WANT pass</summary>
    [Fact(DisplayName = "No more than five")]
    public async Task Lends() => await Borrow();

    // WANT pass
    public class Renewals
    {
        [Fact] public void Refused() { }
    }
}
