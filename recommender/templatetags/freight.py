from django import template

from recommender import wording

register = template.Library()

for function in (wording.when, wording.money, wording.cents, wording.amount, wording.trailer):
    register.filter(function)
