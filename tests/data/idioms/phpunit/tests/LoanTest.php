<?php
namespace Library\Tests;

abstract class Shelf extends \PHPUnit\Framework\TestCase
{
    // WANT pass
    public function testSetsADueDate(): void { $this->assertTrue(true); }
}

final class LoanTest extends Shelf
{
    /**
     * WANT fail
     * @dataProvider loans
     */
    public function testRefused(int $count): void { $this->assertSame(6, $count); }

    public static function loans(): array { return [[6], "one (more)" => [7]]; }

    /**
     * WANT pass
     * @test
     */
    public function it_lends(): void { $this->assertTrue(true); }
}
